"""The stages of a study's dvc.yaml."""
