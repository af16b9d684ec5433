"""The context engine: the only road from cards to a model. It knows no capability."""
