package resp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/internal/vectorset/filter"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

const vectorSetGroup = "vector_set"

func init() { register(vectorSetGroup, vectorSetCommands) }

var vectorSetCommands = []command{
	{"vadd", -5, grow, oneKey, "VectorSet.Add VectorSet.AddWith", "about O(dimensions × (EF × M + log n))", vadd},
	{"vcard", 2, read | fast, oneKey, "VectorSet.Len", "O(1)", func(c *commandContext) { c.replyInt(c.readVectorSetKey().Len()) }},
	{"vdim", 2, read | fast, oneKey, "VectorSet.Info", "O(1)", vdim},
	{"vemb", -3, read | fast, oneKey, "VectorSet.Vector VectorSet.Quantized", "O(log n + dimensions)", vemb},
	{"vgetattr", 3, read | fast, oneKey, "VectorSet.Attribute", "O(log n)", func(c *commandContext) { c.replyFound(c.readVectorSetKey().Attribute(c.readArg())) }},
	{"vinfo", 2, read | fast, oneKey, "VectorSet.Info", "O(1)", vinfo},
	{"vismember", 3, read, oneKey, "VectorSet.Has", "O(log n)", func(c *commandContext) { c.replyTypedBool(c.readVectorSetKey().Has(c.readArg())) }},
	{"vlinks", -3, read | fast, oneKey, "VectorSet.Links", "O(log n + dimensions × M)", vlinks},
	{"vrandmember", -2, read, oneKey, "VectorSet.Random VectorSet.Sample VectorSet.Draw", "O(count)", vrandmember},
	{"vrange", -4, read, oneKey, "VectorSet.Range", "O(log n + result)", vrange},
	{"vrem", 3, write, oneKey, "VectorSet.Remove", "O(log n + dimensions × M³) at worst", func(c *commandContext) { c.replyTypedBool(c.readVectorSetKey().Remove(c.readArg())) }},
	{"vsetattr", 4, write | fast, oneKey, "VectorSet.SetAttribute", "O(log n)", vsetattr},
	{"vsim", -4, read, oneKey, "VectorSet.Search VectorSet.SearchElement", "about O(dimensions × (EF × M + log n))", vsim},
}

const (
	errInvalidVector   replyError = "ERR invalid vector specification"
	errInvalidEF       replyError = "ERR invalid EF"
	errNoVectorElement replyError = "ERR element not found in set"
)

func (c *commandContext) readVectorSetKey() keyspace.VectorSet { return c.db.VectorSet(c.readArg()) }

// replyTypedBool is [commandContext.replyBool] with RESP3's boolean type.
func (c *commandContext) replyTypedBool(b bool, err error) {
	c.fail(err)
	c.out.Bool(b)
}

// readIntInRange reads an integer within inclusive bounds, and fails with err on anything else.
func (p *parser) readIntInRange(least, most int, err error) int {
	n := p.readIntAtLeast(int64(least), err)
	p.check(n <= most, err)
	return n
}

// readVector reads FP32 and a blob, or VALUES, a count and as many numbers.
func (p *parser) readVector() (vector []float32) {
	switch {
	case p.accept("fp32") && p.hasArgs():
		blob := unsafeconv.Bytes(p.readArg())
		if len(blob)%4 == 0 && len(blob) <= 4*object.MaxVectorDimensions {
			vector = make([]float32, len(blob)/4)
		}
		for i := range vector {
			vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(blob[4*i:]))
		}
	case p.accept("values") && p.hasArgs():
		args := p.readArgs(p.readIntInRange(1, object.MaxVectorDimensions, errInvalidVector), errInvalidVector)
		vector = make([]float32, len(args))
		for i, arg := range args {
			component, ok := number.ParseScore(arg)
			p.check(ok && math.Abs(component) < maxRoundedFloat32, errInvalidVector)
			vector[i] = float32(component)
		}
	}
	p.check(len(vector) > 0, errInvalidVector)
	return vector
}

// maxRoundedFloat32 is the least magnitude that rounds to an infinite float32.
const maxRoundedFloat32 = 0x1p128 - 0x1p103

// mapVectorError gives errors about a vector of this length Redis's texts.
func (c *commandContext) mapVectorError(length int) {
	if syntaxError, ok := errors.AsType[*filter.SyntaxError](c.err); ok {
		c.err = newFilterSyntaxError(syntaxError.Rest)
	}
	switch mismatch, ok := errors.AsType[*object.VectorMismatchError](c.err); {
	case !ok:
	case mismatch.Parameter == object.VectorParameterQuantization:
		c.err = replyError("ERR asked quantization mismatch with existing vector set")
	case mismatch.Parameter == object.VectorParameterM:
		c.err = replyError("ERR asked M value mismatch with existing vector set")
	case mismatch.Parameter == object.VectorParameterLength && mismatch.Set.InputDimensions > 0:
		c.err = errorf("ERR Input dimension mismatch for projection - got %d but projection expects %d", length, mismatch.Set.InputDimensions)
	case mismatch.Set.InputDimensions == 0 && length == mismatch.Set.Dimensions:
		c.err = replyError("ERR cannot add projection to existing set without projection")
	default:
		c.err = errorf("ERR Vector dimension mismatch - got %d but set has %d", length, mismatch.Set.Dimensions)
	}
}

func newFilterSyntaxError(rest string) error {
	return errorf("ERR syntax error in FILTER expression near: %s", truncateQuoted(rest, maxQuoted))
}

func vadd(c *commandContext) {
	// Unlike a Go caller, a client must repeat the set's options.
	set, options := c.readVectorSetKey(), object.VectorAddOptions{Quantization: object.QuantizationInt8, M: object.DefaultVectorM, Reduce: -1}
	if c.accept("reduce") {
		options.Reduce = c.readIntAtLeast(1, errInvalidVector)
	}
	vector := c.readVector()
	c.check(options.Reduce <= len(vector), errInvalidVector)
	c.checkArity(len(c.args) > 0)
	element := c.readArg()
	for c.hasArgs() {
		switch option, hasValue := c.readOption(), c.hasArgs(); {
		case option == "cas": // moves the search to another thread in Redis
		case option == "q8":
			options.Quantization = object.QuantizationInt8
		case option == "noquant":
			options.Quantization = object.QuantizationFloat32
		case option == "bin":
			options.Quantization = object.QuantizationBinary
		case option == "ef" && hasValue:
			options.EF = c.readIntInRange(1, object.MaxVectorEF, errInvalidEF)
		case option == "m" && hasValue:
			options.M = c.readIntInRange(object.MinVectorM, object.MaxVectorM, replyError("ERR invalid M"))
		case option == "setattr" && hasValue:
			options.Attribute = object.Some(c.readArg())
		default:
			c.fail(replyError("ERR invalid option after element"))
		}
	}
	if c.finishArgs() {
		c.replyTypedBool(set.AddWith(element, vector, options))
		c.mapVectorError(len(vector))
	}
}

// A vectorReplyFormat says what follows each element in a reply.
type vectorReplyFormat struct{ withScores, withAttributes bool }

func (c *commandContext) readVectorSearch() (search object.VectorSearch, format vectorReplyFormat) {
	for c.hasArgs() {
		switch option, hasValue := c.readOption(), c.hasArgs(); {
		case option == "nothread":
		case option == "withscores":
			format.withScores = true
		case option == "withattribs":
			format.withAttributes = true
		case option == "truth":
			search.Exact = true
		case option == "count" && hasValue:
			search.Count = c.readIntAtLeast(1, replyError("ERR invalid COUNT"))
		case option == "ef" && hasValue:
			search.EF = c.readIntInRange(1, object.MaxVectorEF, errInvalidEF)
		case option == "epsilon" && hasValue:
			const errInvalidEpsilon replyError = "ERR invalid EPSILON"
			epsilon := c.readScoreOr(errInvalidEpsilon)
			c.check(epsilon > 0, errInvalidEpsilon)
			search.MinScore = 1 - epsilon
		case option == "filter" && hasValue:
			if search.Filter = c.readArg(); search.Filter == "" {
				c.fail(newFilterSyntaxError(""))
			}
		case option == "filter-ef" && hasValue:
			search.FilterEF = c.readIntAtLeast(1, replyError("ERR invalid FILTER-EF"))
		default:
			c.fail(replyError("ERR syntax error in VSIM command"))
		}
	}
	return search, format
}

// vsim reports errors in Redis's order: the key, the query, and then the options.
func vsim(c *commandContext) {
	var vector []float32
	var element string
	set, byElement := c.readVectorSetKey(), c.accept("ele")
	if byElement {
		element = c.readArg()
	} else {
		vector = c.readVector()
	}
	isQueryValid := c.err == nil
	search, format := c.readVectorSearch()
	argumentErr := c.err
	if argumentErr != nil {
		search, c.err = object.VectorSearch{Count: 1, EF: 1}, nil
	}

	var matches []object.VectorMatch
	var err error
	found := true
	if byElement {
		matches, found, err = set.SearchElement(element, search)
	} else if isQueryValid {
		matches, err = set.Search(vector, search)
	}
	if len(matches) == 0 {
		if length, err := set.Len(); length == 0 {
			c.replyStrings(nil, err)
			return
		}
	}
	c.check(found, errNoVectorElement)
	c.fail(cmp.Or(err, argumentErr))
	c.mapVectorError(len(vector))
	c.putVectorMatches(matches, format)
}

func (c *commandContext) putVectorMatches(matches []object.VectorMatch, format vectorReplyFormat) {
	hasBoth := format.withScores && format.withAttributes
	switch {
	case hasBoth && !c.out.RESP3:
		c.out.Array(3 * len(matches))
	case format.withScores || format.withAttributes:
		c.out.Map(len(matches))
	default:
		c.out.Array(len(matches))
	}
	for _, match := range matches {
		if c.out.String(match.Element); hasBoth && c.out.RESP3 {
			c.out.Array(2)
		}
		if format.withScores {
			c.out.Score(match.Score)
		}
		if format.withAttributes {
			c.putOptional(object.Optional[string]{Value: match.Attribute, OK: match.Attribute != ""})
		}
	}
}

func vlinks(c *commandContext) {
	set, element, format := c.readVectorSetKey(), c.readArg(), vectorReplyFormat{withScores: c.accept("withscores")}
	if c.checkArity(!c.hasArgs()); !c.finishArgs() {
		return
	}
	layers, found, err := set.Links(element)
	if c.fail(err); !found {
		c.out.Null()
		return
	}
	slices.Reverse(layers)
	putArray(c, layers, func(links []object.VectorMatch) { c.putVectorMatches(links, format) })
}

func (c *commandContext) putFloat32(x float32) { c.out.Score(float64(x)) }

func vemb(c *commandContext) {
	set, element, isRaw := c.readVectorSetKey(), c.readArg(), c.accept("raw")
	if c.check(!c.hasArgs(), replyError("ERR invalid option")); !c.finishArgs() {
		return
	}
	if isRaw {
		c.replyQuantized(set.Quantized(element))
		return
	}
	vector, found, err := set.Vector(element)
	if c.fail(err); found {
		putArray(c, vector, c.putFloat32)
	} else {
		c.out.Null()
	}
}

func (c *commandContext) replyQuantized(vector object.QuantizedVector, found bool, err error) {
	if c.fail(err); !found {
		c.out.Null()
		return
	}
	factors := []float32{vector.Norm}
	if vector.Quantization == object.QuantizationInt8 {
		factors = append(factors, vector.Range)
	}
	c.out.Array(2 + len(factors))
	c.out.Status(string(vector.Quantization))
	c.out.String(unsafeconv.String(vector.Data))
	for _, factor := range factors {
		c.putFloat32(factor)
	}
}

func vsetattr(c *commandContext) {
	c.replyTypedBool(c.readVectorSetKey().SetAttribute(c.readArg(), c.readArg()))
}

func vdim(c *commandContext) {
	info, err := c.readVectorSetKey().Info()
	c.replyInt(info.Dimensions, err)
	c.mapError(keyspace.ErrNoKey, replyError("ERR key does not exist"))
}

func vinfo(c *commandContext) {
	info, err := c.readVectorSetKey().Info()
	if errors.Is(err, keyspace.ErrNoKey) {
		c.out.NullArray()
		return
	}
	c.fail(err)
	fields := []struct {
		name  string
		value int64
	}{
		{"hnsw-m", int64(info.M)}, {"vector-dim", int64(info.Dimensions)}, {"projection-input-dim", int64(info.InputDimensions)},
		{"size", int64(info.Len)}, {"max-level", int64(info.MaxLevel)}, {"attributes-count", int64(info.AttributeCount)},
		{"vset-uid", 0}, // identifies a set to Redis's background threads, which minium does not have
		{"hnsw-max-node-uid", int64(info.InsertCount)},
	}
	c.out.Map(1 + len(fields))
	c.out.Status("quant-type")
	c.out.Status(string(info.Quantization))
	for _, field := range fields {
		c.out.Status(field.name)
		c.out.Int(field.value)
	}
}

func vrandmember(c *commandContext) {
	set := c.readVectorSetKey()
	if !c.hasArgs() {
		c.replyFound(set.Random())
		return
	}
	c.checkArity(len(c.args) == 1)
	switch count := clampInt(c.readInt64Or(replyError("ERR COUNT value is not an integer"))); {
	case !c.finishArgs():
	case count == 0: // Redis does not look at the key
		c.out.Array(0)
	case count > 0:
		c.replyStrings(set.Sample(count))
	default:
		c.replyStrings(set.Draw(-count))
		c.mapError(object.ErrTooLarge, errResultTooLarge)
	}
}

// isElementBound reports whether bound is -, +, or [ or ( and then a name that is not empty.
func isElementBound(bound string) bool {
	return bound == "-" || bound == "+" || len(bound) > 1 && (bound[0] == '[' || bound[0] == '(')
}

func vrange(c *commandContext) {
	set, start, end, count := c.readVectorSetKey(), c.readArg(), c.readArg(), -1
	if c.checkArity(len(c.args) <= 1); c.hasArgs() {
		count = clampInt(c.readInt64Or(replyError("ERR invalid COUNT value")))
	}
	c.check(isElementBound(start), replyError("ERR invalid start range format"))
	c.check(isElementBound(end), replyError("ERR invalid end range format"))
	c.check(start != "+" && end != "-", replyError("ERR '-' can only be used as first argument, '+' only as second"))
	if !c.finishArgs() {
		return
	}
	r := object.ByMember(start[1:], end[1:])
	if end == "+" {
		r = object.FromMember(start[1:])
	}
	if start[0] == '(' {
		r = r.ExcludeMin()
	}
	if end[0] == '(' {
		r = r.ExcludeMax()
	}
	if count >= 0 {
		r = r.Limit(0, count)
	}
	c.replyStrings(set.Range(r))
}
