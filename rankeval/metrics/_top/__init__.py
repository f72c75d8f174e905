"""The metrics of the top of the list: gains from the labels, discounted by the scores' order."""
