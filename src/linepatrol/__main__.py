from linepatrol.cli import app

app(prog_name="linepatrol")
