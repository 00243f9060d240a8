package judge

// ScoreMade says that every price which a score needs was read.
type ScoreMade struct {
	Forecasts int64
	Block     uint64
}
