"""The values that everything else passes around: samples, priors, posteriors and results."""
