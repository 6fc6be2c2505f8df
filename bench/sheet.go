package main

import (
	"context"
	"fmt"
)

// sheetRows times exports of 100,000 cells beside those of a quarter as many.
// Linear time is at most four times as long; the target leaves room for noise.
func sheetRows(ctx context.Context, b *bench) ([]row, error) {
	const cells, columns, runs = 100_000, 10, 15
	var ids []string
	r, err := b.serveSeeded(ctx, func(o owner) error {
		for _, count := range []int{cells, cells / 4} {
			id, err := o.create(ctx, "workbooks", fmt.Sprintf(`{"name":"%d cells"}`, count))
			if err != nil {
				return err
			}
			var file []byte
			for n := 0; n < count; n += columns {
				file = fmt.Appendf(file, `Item %d,%[1]d,%[1]d.5,TRUE,=A1,Grüße,007,-1,a b,%[1]d\n`, n)
			}
			if _, err := o.create(ctx, "workbooks/"+id+"/import", fmt.Sprintf(`{"csv":"%s"}`, file)); err != nil {
				return err
			}
			ids = append(ids, id)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	defer r.stop()
	var rows []row
	for _, format := range []string{"csv", "xlsx"} {
		export := func(id string) *command {
			return r.signIn(b.calternal(`"fileId"`, "action", "sheet", "export", id, "--file-type", format, "--confirm", "--json"))
		}
		whole, quarter := export(ids[0]), export(ids[1])
		if err := b.measureSlow(ctx, runs, whole, quarter); err != nil {
			return nil, err
		}
		rows = append(rows, within("Export 100,000 cells as "+format, whole, "25,000 cells", quarter, 5))
	}
	return rows, nil
}
