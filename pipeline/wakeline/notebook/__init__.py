"""The objects that `import wakeline` offers. Each shows itself in Jupyter, draws itself and saves itself."""
