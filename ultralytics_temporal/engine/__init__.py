"""The Trainer, Validator and Predictor subclasses."""
