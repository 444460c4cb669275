"""Rules about what commits contain. Each judges every commit of a range, and none is cached by tree."""
