# Run each model as it was trained to be run.
