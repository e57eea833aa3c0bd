"""Every method, behind two interfaces (`base`) and in one registry (`registry`)."""
