"""Reports as text, HTML, figures, workbooks and scoring code."""
