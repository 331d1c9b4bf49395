"""The one way from training signals to scores: fit, measure, recover, score."""
