"""Teachers' accounts: how they sign in, and what each of them owns."""
