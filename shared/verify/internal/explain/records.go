package explain

import (
	"github.com/sealbook/sealbook/shared/verify/internal/evidence"
	"github.com/sealbook/sealbook/shared/verify/internal/judge"
)

func aboutRecords(cause judge.Cause) string {
	switch c := cause.(type) {
	case judge.Unreadable:
		place := "Item " + itoa(int64(c.Item)) + " of the proof's " + itoa(int64(c.Of)) + " records"
		if c.Seq != 0 {
			place = recordName(c.Seq)
		} else if c.Of == 1 {
			place = "The record"
		}
		return place + ": " + c.Message + "."
	case judge.ValidWalk:
		name, fingerprint := recordName(c.First.Seq), c.First.Fingerprint.String()
		if len(c.Read) == 1 {
			return name + " is a valid record of version " + itoa(int64(c.First.Version)) + ", with the fingerprint " + fingerprint + "."
		}
		return "All " + itoa(int64(len(c.Read))) + " records are valid. " + name + " has the fingerprint " + fingerprint + "."
	case judge.LinkedWalk:
		return "Each record up to " + itoa(c.Last.Seq) + " holds the fingerprint of the one before, back to record " + itoa(c.First.Seq) + "."
	case *judge.BrokenLink:
		return recordName(c.Record.Seq) + brokenLink(c)
	case judge.Identity:
		return identity(c)
	case *judge.NamedFile:
		return namedFile(c)
	case judge.ComparedBody:
		return body(c)
	case judge.UnnamedFile:
		return `The proof holds a file "` + evidence.Clip(c.Name, evidence.LongestQuote) + `", which record ` + itoa(c.Seq) + " does not name in that place."
	case judge.SnapshotAlone:
		if c.Err != nil {
			return "This is not the snapshot of that name: " + c.Err.Error() + "."
		}
		return "Its " + count(int64(c.Size), "byte") + " are canonical JSON, and their SHA-256 is " + c.Name.Digits() + "."
	}
	return ""
}

func brokenLink(c *judge.BrokenLink) string {
	const disorder = ": records are left out, repeated or out of order."
	last, ofVersion := "record "+itoa(c.Last.Seq), " is of version "+itoa(int64(c.Record.Version))
	switch c.Fault {
	case judge.FirstHasPrevHash:
		return " must have zeros as its prevHash, but has " + c.PrevHash.String() + "."
	case judge.FollowsNewer:
		return ofVersion + ", but follows a record of a higher version."
	case judge.OtherDesk:
		return " is of " + deskName(c.Record.Desk, c.Record.ChainID) + ", but " + last + " is of " + deskName(c.Last.Desk, c.Last.ChainID) + "."
	case judge.LowerVersion:
		return ofVersion + ", but follows a record of version " + itoa(int64(c.Last.Version)) + "."
	case judge.WrongSeq:
		return " follows " + last + disorder
	case judge.WrongPrevHash:
		return " has the prevHash " + c.PrevHash.String() + ", but " + last + " has the fingerprint " + c.Last.Fingerprint.String() + ": one of the two has been changed."
	case judge.Misplaced:
		return " stands in the place of record " + itoa(c.Other) + disorder
	case judge.FollowsUpLater:
		return " says that it follows up record " + itoa(c.Other) + ", which does not come before it."
	default:
		return ofVersion + " and has no prevHash, so it commits to nothing before it."
	}
}

func identity(c judge.Identity) string {
	switch {
	case c.WantDesk != nil:
		subject := "The record"
		if c.Seq == 0 {
			subject = "This history"
		}
		return subject + " belongs to the desk " + c.Desk.String() + ", not to " + c.WantDesk.String() + "."
	case c.WantSeq != 0:
		return "This is record " + itoa(c.Seq) + ", shown in the place of record " + itoa(c.WantSeq) + "."
	case c.Seq == 0:
		return "The records are of " + deskName(c.Desk, c.ChainID) + "."
	}
	return "It is record " + itoa(c.Seq) + " of " + deskName(c.Desk, c.ChainID) + "."
}

func namedFile(c *judge.NamedFile) string {
	file, hash, want := "mandate", "fingerprint", c.Want.String()
	if c.Step == judge.Snapshot {
		file, hash, want = "snapshot", "SHA-256", c.Want.Digits()
	}
	names := recordName(c.Seq) + " names the " + file + " " + want
	switch {
	case c.State == judge.NotNamed:
		return "The record names no " + file + "."
	case c.State == judge.NotSupplied:
		return names + ", which was not supplied."
	case c.State == judge.Unwanted:
		return "A " + file + " is offered, but record " + itoa(c.Seq) + " names none."
	case c.State == judge.Malformed:
		return "The " + file + " offered for record " + itoa(c.Seq) + " cannot be read: " + c.Err.Error() + "."
	case c.State == judge.Same:
		return "Its " + hash + " is " + want + ", as the record says."
	case c.Step == judge.Snapshot:
		return "The snapshot offered is not the one that record " + itoa(c.Seq) + " names: " + c.Err.Error() + "."
	}
	return names + ", but the one offered has the fingerprint " + c.Got.String() + "."
}

func body(c judge.ComparedBody) string {
	file := `The file "` + evidence.Clip(c.Name, evidence.LongestQuote) + `" of record ` + itoa(c.Seq)
	switch {
	case c.State == judge.BodyMatched:
		return "Each file has the SHA-256 that the record commits to."
	case c.State == judge.BodyWithheld:
		return file + " is withheld: it is private, and has not been revealed."
	case c.State == judge.BodyNotSupplied:
		return file + " was not supplied."
	case c.State == judge.BodyChanged && c.Path == "":
		return file + " is not the one that the record names: with its salt, it has another hash."
	case c.State == judge.BodyChanged && c.Shown && !c.Want.IsZero():
		return file + " is not the one that the record names: the one offered has the SHA-256 " + c.Got.Digits() + "."
	case c.State == judge.BodyChanged:
		return file + " is not the one that the record names: " + c.Path + " has the SHA-256 " + c.Got.Digits() + "."
	case c.Want.IsZero() && c.Shown:
		return file + " is shown, but the salt file that would tie it to the record is not published."
	}
	return file + " is missing. Could not read " + c.Err.Error() + "."
}
