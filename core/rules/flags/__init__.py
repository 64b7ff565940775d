"""The rules that tell work which may have bought its pass from honest work."""
