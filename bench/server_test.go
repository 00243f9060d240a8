package bench

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/sealbook/sealbook/shared/archive"
)

func BenchmarkServer(b *testing.B) {
	h := newHistory(b, 10*day, drafts)
	site, desk := h.serve(b)+"/", archive.DeskPath(h.desk)+"/"
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()
	for _, file := range [][2]string{
		{"a page", "decision.html"},
		{"`head.json`", desk + archive.HeadPath},
		{"a full file of records", desk + archive.RecordsPath(0)},
	} {
		report("`sealbook serve`, requests for "+file[0], perSecond(hammer(b, func(_, _ int) error {
			request, _ := http.NewRequest(http.MethodGet, site+file[1], nil)
			request.Header.Set("Accept-Encoding", "gzip, br")
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s: %s", file[1], response.Status)
			}
			_, err = io.Copy(io.Discard, response.Body)
			return err
		})))
	}
}
