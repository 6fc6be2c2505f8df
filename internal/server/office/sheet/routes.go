package sheet

import "github.com/calternal/calternal/internal/server/api"

// Area is the routes.
func Area() api.Area { return api.Area{Name: "sheet", Help: "Workbooks of sheets and cells"} }
