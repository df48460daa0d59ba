"""Language models and scripted baselines behind one interface."""
