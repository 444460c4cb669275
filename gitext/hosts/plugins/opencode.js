// gitext for OpenCode.
