"""Handing out work: what is ready, what an agent needs to know, and what it leaves for the next one."""
