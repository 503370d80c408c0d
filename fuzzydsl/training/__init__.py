"""Training: a pipeline of stages, each from model to model. A stage is one module in the folder of its verb."""
