"""What the models share: the estimator interface, likelihoods, summaries, plots and the model file."""
