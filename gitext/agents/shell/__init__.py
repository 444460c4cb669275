"""Works out what a shell line would do, without running it. It holds no rule."""
