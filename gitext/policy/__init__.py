"""Rules. Each is a pure function over facts that someone else gathered."""
