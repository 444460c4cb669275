"""The only code that starts git. It knows no rule."""
