"""From the harness's result files to tables, a page, new scores and a submission."""
