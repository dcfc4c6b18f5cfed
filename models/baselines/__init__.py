"""The methods of Zechner and Lavie (2001) and Zhu and Penn (2006), as published."""
