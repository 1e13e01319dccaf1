package cloud

import (
	"encoding/json"
	"errors"
	"net/http"
	"testing"
	"unicode/utf8"

	"github.com/apache/cloudstack-go/v2/cloudstack"
	. "github.com/onsi/gomega"
)

const apiKey = "the-api-key"

func TestMessagesLeaveOutWhatChanges(t *testing.T) {
	for text, want := range map[string]string{
		"Unable to create a deployment for VM[User|i-2-34-VM]":                 "Unable to create a deployment for VM",
		`Unable to create a deployment for VM instance {"id":34,"uuid":"abc"}`: "Unable to create a deployment for VM",
		"Unable to start a VM [abc] due to [no host].":                         "Unable to start a VM due to [no host].",
		"Limit = 2, Current Account Resource Amount = 2, Requested = 1.":       "Limit = 2, Requested = 1.",
		"job-17 failed:\n\tat\x00 com.cloud":                                   "job failed: at com.cloud",
		"":                                                                     "no reason given",
	} {
		NewWithT(t).Expect(scrub(text, nil)).To(Equal(want))
	}
}

func TestAlreadyGoneIsOnlyTheSubject(t *testing.T) {
	for _, c := range []struct {
		command string
		code    int
		text    string
		gone    bool
	}{
		{"DestroyVMCmdByAdmin", 431, "unable to find a virtual machine with id 5", true},
		{"DestroyVMCmd", 431, "Unable to find volume with ID: 5", false},
		{"DestroyVMCmd", 530, "Unable to find UUID for id 5", false},
		{"DeployVMCmd", 431, "Unable to find UUID for id 5", false},
		{"DeleteNetworkCmd", 431, "Network id=5 doesn't exist", true},
		{"DeleteNetworkCmd", 431, "Unable to find account by id 5", false},
		{"DeleteTagsCmd", 431, "Unable to find resource by id 5", false},
		{"deleteVPC", 431, "Can't delete VPC 5 as its used by 1 networks", false},
		{"deleteVPC", 432, "The API does not exist or is not available", false},
	} {
		err := classify("the job", cloudstack.CSError{ErrorCode: c.code, ErrorText: c.text}, nil)
		NewWithT(t).Expect(alreadyGone(c.command, err)).To(Equal(c.gone), "%s: %s", c.command, c.text)
	}
}

func expectFitForACondition(g Gomega, err *Error) {
	g.Expect(err.Kind).To(HaveOccurred())
	g.Expect(err.Error()).NotTo(Or(BeEmpty(), ContainSubstring(apiKey), MatchRegexp(`[\x00-\x1f]`)))
	g.Expect(len(err.Error())).To(BeNumerically("<", 1024))
	g.Expect(utf8.ValidString(err.Error())).To(BeTrue())
}

func FuzzReply(f *testing.F) {
	f.Add(200, `{"listzonesresponse":{}}`)
	f.Add(200, `{"count":1,"zone":[]}`)
	f.Add(200, `{"errorresponse":{}}`)
	f.Add(431, `{"listzonesresponse":{"uuidList":[],"errorcode":431,"cserrorcode":9999,"errortext":"Invalid parameter id value=x, or entity does not exist"}}`)
	f.Add(432, `{"errorresponse":{"errorcode":"432","errortext":"the-api-key\n\ud800"}}`)
	f.Add(429, `{"xresponse":{"errorcode":429,"errortext":"retry after 99999999999999999999 ms"}}`)
	f.Add(530, `{"xresponse":{"errorcode":1e99,"errortext":{}}}`)
	f.Add(502, `<html>the-api-key</html>`)
	f.Add(302, ``)
	f.Fuzz(func(t *testing.T, status int, body string) {
		g := NewWithT(t)
		content, err := response{status: status, body: []byte(body)}.open("https://cloud.test", "listZones", []string{apiKey})
		if err == nil {
			g.Expect(status).To(Equal(http.StatusOK))
			g.Expect(json.Valid([]byte(body))).To(BeTrue())
			g.Expect(content).NotTo(BeNil())
			return
		}
		expectFitForACondition(g, err)
		g.Expect(err).NotTo(MatchError(ErrNotFound), "a reply alone cannot prove absence")
	})
}

func FuzzJob(f *testing.F) {
	f.Add(`{"jobstatus":0}`)
	f.Add(`{"jobstatus":1,"jobresult":{"virtualmachine":{"jobstatus":0}}}`)
	f.Add(`{"jobstatus":2,"jobresultcode":530,"jobresult":{"errorcode":533,"errortext":"the-api-key"}}`)
	f.Add(`{"jobstatus":2,"jobresulttype":"text","jobresult":"job cancelled because of management server restart"}`)
	f.Add(`{"jobstatus":"2","cmd":"a.DestroyVMCmd","jobresult":{"errorcode":431,"errortext":"Unable to find UUID for id 1"}}`)
	f.Add(`{"jobstatus":2}`)
	f.Add(`{"jobstatus":7,"jobresult":[]}`)
	f.Add(`{}`)
	f.Fuzz(func(t *testing.T, body string) {
		var content payload
		if json.Unmarshal([]byte(body), &content) != nil {
			t.Skip()
		}
		g := NewWithT(t)
		done, failure, err := readJob(content, []string{apiKey})
		status := content.integer("jobstatus")
		g.Expect(done).To(Equal(status == jobSucceeded || status == jobFailed))
		g.Expect(failure != nil).To(Equal(status == jobFailed))
		g.Expect(errors.Is(err, ErrNotFound)).To(BeFalse())
		if failure != nil {
			expectFitForACondition(g, failure)
			g.Expect(failure).NotTo(MatchError(ErrOutcomeUnknown))
		}
	})
}
