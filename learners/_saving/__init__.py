"""Fitted models as files: ours as data, and any other as a pickle that must be trusted."""

from learners._saving.file import load as load, save as save, saves_as_data as saves_as_data
