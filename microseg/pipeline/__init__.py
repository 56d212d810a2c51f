"""Recipes, and the steps that a recipe asks for."""
