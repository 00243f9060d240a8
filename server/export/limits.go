package export

// What the common hosts take on their free plans.
const (
	cloudflareFiles    = 20_000
	cloudflareFileSize = 25 << 20
	githubBytes        = 1_000_000_000
)

func nearLimit(limit int) int { return limit / 10 * 9 }

func limitWarnings(r Report, largest string) (warnings []string) {
	if r.Files > int64(nearLimit(cloudflareFiles)) {
		warnings = append(warnings, "the site has over 18,000 files, and Cloudflare Pages takes 20,000 on its free plan")
	}
	if largest != "" {
		warnings = append(warnings, largest+" is over 22 MiB, and Cloudflare Pages takes no file over 25 MiB")
	}
	if r.Bytes > int64(nearLimit(githubBytes)) {
		warnings = append(warnings, "the site is over 900 MB, and GitHub Pages takes 1 GB")
	}
	return warnings
}
