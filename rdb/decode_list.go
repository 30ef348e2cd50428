package rdb

import (
	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
	"github.com/minium/minium/quicklist"
)

var listOps = quicklist.Internal(access.Token{})

func (d *decoder) readList(k kind) object.Value {
	if k == kindListListpacks && d.detachesAll { // its nodes are allocated whole, so scratch is of no use
		d.currentValue = d.factory.New(object.TypeList)
	} else {
		d.openCollection(object.TypeList)
	}
	list := d.currentValue.(*object.List)
	switch k {
	case kindList:
		d.readBatched(d.readCount(), d.batchText, func(texts []string) { d.pushTexts(list, texts...) })
	case kindListZiplist:
		d.pushTexts(list, d.unpackBlob(unpackZiplist, d.readBlob(), 1)...)
	case kindListZiplists:
		for range d.repeatUntilError(d.readCount()) {
			d.pushTexts(list, d.unpackBlob(unpackZiplist, d.readBlob(), 1)...)
		}
	default:
		d.readListNodes(list)
	}
	return list
}

func (d *decoder) pushTexts(list *object.List, texts ...string) {
	_, err := list.PushBack(texts...)
	d.check(err)
}

func (d *decoder) readListNodes(list *object.List) {
	loader := listOps.NewLoader(objectOps.GetListItems(list))
	for range d.repeatUntilError(d.readCount()) {
		switch container := d.readLength(); container {
		case nodePlain:
			d.pushTexts(list, unsafeconv.String(d.readText()))
		case nodePacked:
			if blob := d.readBlob(); len(blob) <= inline.MaxEmbstrSize && !d.detachesAll {
				d.pushTexts(list, d.unpackBlob(unpackListpack, blob, 1)...)
			} else {
				d.check(loader.AddPack(blob))
			}
		default:
			d.fail(newCorruptError("a list has a node of the unknown kind %d", container))
		}
	}
	loader.Finish()
}
