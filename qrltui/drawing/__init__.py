"""Pictures made of text, shared by the commands and the workbench. Rich only, no Textual."""
