package driver

import "testing"

func TestOnlyEvidenceMakesAClaimSupported(t *testing.T) {
	for _, c := range []struct {
		claim    Claim
		evidence Stage
		want     Answer
	}{
		{Claim{Reach: Native}, Executed, Answer{Supported, Native, ""}},
		{Claim{Reach: StandIn, Watch: "its changelog"}, Executed, Answer{Supported, StandIn, ""}},
		{Claim{Reach: Native}, "", Answer{Degraded, Native, "evidence pending"}},
		{Claim{Reach: Native}, Materialized, Answer{Degraded, Native, "evidence pending"}},
		{Claim{Reach: Runtime}, Discovered, Answer{Degraded, Runtime, "evidence pending"}},
		{Claim{Reach: Native, Limit: "text only"}, Executed, Answer{Degraded, Native, "text only"}},
		{Claim{Limit: "no such call"}, Executed, Answer{Unsupported, "", "no such call"}},
		{Claim{}, Executed, Answer{Unsupported, "", "the driver does not claim it"}},
		{Claim{NotApplicable: true, Limit: "it is free"}, "", Answer{NotApplicable, "", "it is free"}},
	} {
		if got := c.claim.Answer(c.evidence); got != c.want {
			t.Errorf("%+v.Answer(%q) = %+v, want %+v", c.claim, c.evidence, got, c.want)
		}
	}
}
