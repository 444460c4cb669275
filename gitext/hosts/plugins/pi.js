// gitext for Pi.
