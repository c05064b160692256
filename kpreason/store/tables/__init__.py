"""Tables as people save them: delimited text, workbooks and data frames, in and out."""
