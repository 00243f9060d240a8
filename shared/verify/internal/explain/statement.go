package explain

import "github.com/sealbook/sealbook/shared/verify/internal/judge"

func aboutStatement(judge.Cause) string { return "" }
