# For models that are used only to predict. Tangled terms then warn at most, robust standard errors
# excuse nothing, and the model must be shown to beat the mean on rows that it has not seen.
extends: default
model:
  purpose: prediction
gate:
  require: [generalization]
