package notify

// The kinds of notice that the agent sends, by which the owner chooses them.
// Each is also its notice's event.
const (
	NeedsApproval = "needs_approval"
	Trade         = "trade"
	Stopped       = "stopped"
	ModelFailing  = "model_failing"
	LowGas        = "low_gas"
	LooksFailing  = "looks_failing"
	VaultRefusing = "vault_refusing"
	SealOverdue   = "seal_overdue"
	DailySummary  = "daily_summary"
)

// Kinds lists them all.
var Kinds = []string{NeedsApproval, Trade, Stopped, ModelFailing, LowGas, LooksFailing, VaultRefusing, SealOverdue, DailySummary}

// Events that say a trouble has ended. Each is chosen along with its trouble.
const (
	Running        = "running"
	ModelRecovered = "model_recovered"
	VaultRecovered = "vault_recovered"
	LooksRecovered = "looks_recovered"
)
