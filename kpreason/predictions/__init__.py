"""From a closure to predicted types: labels, methods, calibration, coherence and reification."""
