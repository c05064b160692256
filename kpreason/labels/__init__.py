"""Who is a member of what, which classes compete, and who is an example."""
