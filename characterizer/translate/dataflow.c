#include "characterizer/translate/dataflow.h"

#include "characterizer/translate/operands.h"

enum {
	WIDEST_WORDS = 4
};

/* The slot behind each word of a temporary. */
struct origin {
	uint16_t words[WIDEST_WORDS];
};

void dataflow_start(struct dataflow *flow, const IRSB *code)
{
	flow->code = code;
	flow->temporaries = LibVEX_Alloc(code->tyenv->types_used * sizeof(struct origin));
	for (int i = 0; i < code->tyenv->types_used; i++)
		for (int word = 0; word < WIDEST_WORDS; word++)
			flow->temporaries[i].words[word] = CONSTANT_SLOT;
	for (unsigned slot = 0; slot < REGISTER_SLOTS; slot++)
		flow->registers[slot] = slot;
}

void dataflow_next_instruction(struct dataflow *flow, struct instruction *instruction,
			       unsigned index)
{
	flow->instruction = instruction;
	flow->result = FIRST_RESULT_SLOT + index;
}

static void read_slot(struct dataflow *flow, uint16_t slot)
{
	struct instruction *instruction = flow->instruction;
	if (slot == CONSTANT_SLOT || slot == flow->result)
		return;
	for (unsigned i = 0; i < instruction->source_count; i++)
		if (instruction->sources[i] == slot)
			return;
	if (instruction->source_count < MAX_SOURCES)
		instruction->sources[instruction->source_count++] = slot;
}

static void read_temporary(void *flow, IRTemp temporary)
{
	const struct origin *origin = &((struct dataflow *)flow)->temporaries[temporary];
	for (int word = 0; word < WIDEST_WORDS; word++)
		read_slot(flow, origin->words[word]);
}

static void define(struct dataflow *flow, IRTemp temporary)
{
	if (temporary != IRTemp_INVALID)
		for (int word = 0; word < WIDEST_WORDS; word++)
			flow->temporaries[temporary].words[word] = flow->result;
}

static int words_in(IRType type)
{
	return (sizeofIRType(type) + 7) / 8;
}

static void assign(struct dataflow *flow, IRTemp temporary, const IRExpr *data)
{
	struct origin *origin = &flow->temporaries[temporary];
	if (data->tag == Iex_Get) {
		for (int word = 0; word < words_in(data->Iex.Get.ty); word++)
			origin->words[word] = flow->registers[data->Iex.Get.offset / 8 + word];
	} else if (data->tag == Iex_GetI) {
		/* Which x87 register is meant is not known yet, so they all count as one. */
		origin->words[0] = flow->registers[data->Iex.GetI.descr->base / 8];
	} else {
		define(flow, temporary);
	}
}

static void put(struct dataflow *flow, int offset, const IRExpr *data)
{
	if (offset == flow->code->offsIP)
		return;
	for (int word = 0; word < words_in(typeOfIRExpr(flow->code->tyenv, data)); word++)
		flow->registers[offset / 8 + word] =
			data->tag == Iex_RdTmp ? flow->temporaries[data->Iex.RdTmp.tmp].words[word]
					       : CONSTANT_SLOT;
}

static void call_helper(struct dataflow *flow, const IRDirty *call)
{
	define(flow, call->tmp);
	for (int i = 0; i < call->nFxState; i++) {
		int offset = call->fxState[i].offset;
		for (int slot = offset / 8; slot * 8 < offset + call->fxState[i].size; slot++) {
			if (call->fxState[i].fx != Ifx_Write)
				read_slot(flow, flow->registers[slot]);
			if (call->fxState[i].fx != Ifx_Read)
				flow->registers[slot] = flow->result;
		}
	}
}

void dataflow_add(struct dataflow *flow, const IRStmt *statement)
{
	const __typeof__(statement->Ist) *as = &statement->Ist;
	each_temporary_read(statement, read_temporary, flow);
	switch (statement->tag) {
	case Ist_WrTmp:
		assign(flow, as->WrTmp.tmp, as->WrTmp.data);
		break;
	case Ist_Put:
		put(flow, as->Put.offset, as->Put.data);
		break;
	case Ist_PutI:
		put(flow, as->PutI.details->descr->base, as->PutI.details->data);
		break;
	case Ist_LoadG:
		define(flow, as->LoadG.details->dst);
		break;
	case Ist_CAS:
		define(flow, as->CAS.details->oldLo);
		define(flow, as->CAS.details->oldHi);
		break;
	case Ist_LLSC:
		define(flow, as->LLSC.result);
		break;
	case Ist_Dirty:
		call_helper(flow, as->Dirty.details);
		break;
	default:
		break;
	}
}

void dataflow_end_path(const struct dataflow *flow, struct path *path)
{
	struct register_write writes[REGISTER_SLOTS];
	unsigned count = 0;
	for (unsigned slot = 0; slot < REGISTER_SLOTS; slot++)
		if (flow->registers[slot] != slot && flow->registers[slot] < REGISTER_SLOTS)
			writes[count++] = (struct register_write){ slot, flow->registers[slot] };
	for (unsigned slot = 0; slot < REGISTER_SLOTS; slot++)
		if (flow->registers[slot] >= REGISTER_SLOTS)
			writes[count++] = (struct register_write){ slot, flow->registers[slot] };
	path->write_count = count;
	path->writes =
		VG_(memcpy)(NEW(struct register_write, count), writes, count * sizeof *writes);
}
