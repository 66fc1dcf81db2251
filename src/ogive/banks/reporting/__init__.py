"""What a programme reports: scale scores, levels, tables of forms, impact and subscores."""
