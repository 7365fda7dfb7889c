#include "characterizer/translate/decode.h"

#include <pub_tool_hashtable.h>

#include "characterizer/base/arch.h"
#include "characterizer/model/branches.h"
#include "characterizer/model/trace.h"

static VgHashTable *blocks;

bool ends_path(const IRStmt *statement)
{
	return statement->tag == Ist_Exit &&
	       (statement->Ist.Exit.jk == Ijk_Boring || statement->Ist.Exit.jk == Ijk_EmWarn);
}

bool is_indirect_jump(IRJumpKind kind, const IRExpr *destination)
{
	return destination->tag != Iex_Const &&
	       (kind == Ijk_Boring || kind == Ijk_Call || kind == Ijk_Ret);
}

/* One allocation, in the order in which a run of the block reads it. */
static struct block *block_new(const IRSB *code)
{
	size_t paths = 1, accesses = 0, instructions = 0;
	for (int i = 0; i < code->stmts_used; i++) {
		struct memory_effect effect = memory_effect_of(code, code->stmts[i]);
		accesses += effect.reads + effect.writes;
		paths += ends_path(code->stmts[i]);
		instructions += code->stmts[i]->tag == Ist_IMark;
	}
	tl_assert(accesses <= MAX_ACCESSES && instructions <= MAX_INSTRUCTIONS);
	struct block *block = (struct block *)NEW(
		char, sizeof *block + paths * sizeof(struct path) +
			      accesses * (sizeof(struct cluster) + sizeof(struct access)) +
			      instructions * sizeof(struct instruction));
	block->paths = (struct path *)(block + 1);
	block->clusters = (struct cluster *)(block->paths + paths);
	block->accesses = (struct access *)(block->clusters + accesses);
	block->instructions = (struct instruction *)(block->accesses + accesses);
	return block;
}

void decoder_start(struct decoder *decoder, const IRSB *code, Addr key, Addr address)
{
	struct block *block = block_new(code);
	block->key = key;
	block->address = address;
	if (!blocks)
		blocks = VG_(HT_construct)("shumai");
	VG_(HT_add_node)(blocks, block);

	*decoder = (struct decoder){
		.code = code,
		.block = block,
		.so_far = { .reruns = -1, .block = block, .clusters = block->clusters },
	};
	dataflow_start(&decoder->flow, code);
	clusterer_start(&decoder->clusterer, code, block);
}

static Word compare_addresses(const void *a, const void *b)
{
	return ((const struct block *)a)->address != ((const struct block *)b)->address;
}

void block_discard(Addr key, Addr address)
{
	struct block wanted = { .key = key, .address = address };
	struct block *block =
		blocks ? VG_(HT_gen_remove)(blocks, &wanted, compare_addresses) : NULL;
	for (unsigned i = 0; block && i < block->path_count; i++)
		VG_(free)(block->paths[i].writes);
	VG_(free)(block);
}

static void start_instruction(struct decoder *decoder, int index)
{
	static const uint8_t ilp_types[CLASSES] = {
		[CLASS_LOAD] = ILP_MEMORY,     [CLASS_STORE] = ILP_MEMORY,
		[CLASS_ATOMIC] = ILP_MEMORY,   [CLASS_INTEGER] = ILP_INTEGER,
		[CLASS_CONTROL] = ILP_CONTROL, [CLASS_FLOATING_POINT] = ILP_FLOATING_POINT,
	};
	struct path *path = &decoder->so_far;
	struct block *block = decoder->block;
	const struct traits traits = decoder->traits = classify(decoder->code, index);
	decoder->mark = decoder->code->stmts[index];
	decoder->read_address = NULL;
	block->end = decoder->mark->Ist.IMark.addr + decoder->mark->Ist.IMark.len;

	struct instruction *instruction = &block->instructions[path->instruction_count];
	instruction->type = ilp_types[traits.class];
	instruction->offset = decoder->mark->Ist.IMark.addr - block->address;
	dataflow_next_instruction(&decoder->flow, instruction, path->instruction_count++);
	path->counts[COUNT_INSTRUCTIONS]++;
	path->counts[COUNT_MIX + 2 * traits.class + traits.is_vector]++;
	path->counts[COUNT_LOADS] += traits.reads;
	path->counts[COUNT_STORES] += traits.writes;
	path->counts[COUNT_BRANCHES] += traits.is_conditional_branch;
	path->counts[COUNT_FLOPS] += traits.flops;
}

/* Returns whether the access's address is in the trace. */
static bool add_access(struct decoder *decoder, const struct memory_effect *effect, bool is_write)
{
	struct path *path = &decoder->so_far;
	struct access *access = &decoder->block->accesses[path->access_count++];
	*access = (struct access){
		.size = effect->size,
		.offset = decoder->flow.instruction->offset,
		.is_write = is_write,
		.is_streaming = is_write && arch_is_streaming_store(
						    (const uint8_t *)decoder->mark->Ist.IMark.addr),
	};
	decoder->flow.instruction->access_count++;
	path->counts[is_write ? COUNT_BYTES_WRITTEN : COUNT_BYTES_READ] += effect->size;
	path->counts[COUNT_LINE_ACCESSES]++;

	bool needs_word = clusterer_add(&decoder->clusterer, access, effect);
	path->has_constant_access |= access->word == NO_WORD;
	return needs_word;
}

unsigned decode_statement(struct decoder *decoder, int index)
{
	const IRStmt *statement = decoder->code->stmts[index];
	if (statement->tag == Ist_IMark) {
		start_instruction(decoder, index);
		return 0;
	}
	dataflow_add(&decoder->flow, statement);
	clusterer_follow(&decoder->clusterer, statement);

	struct memory_effect effect = memory_effect_of(decoder->code, statement);
	/* VEX makes a locked instruction into a load and a compare-and-swap. It reads only once. */
	if (statement->tag == Ist_CAS && decoder->read_address &&
	    eqIRAtom(decoder->read_address, effect.address))
		effect.reads = false;
	unsigned traced = 0;
	if (effect.reads) {
		traced += add_access(decoder, &effect, false);
		decoder->read_address = effect.address;
	}
	if (effect.writes)
		traced += add_access(decoder, &effect, true);
	return traced;
}

const struct path *decode_exit(struct decoder *decoder, IRJumpKind kind, const IRExpr *destination)
{
	struct block *block = decoder->block;
	struct path *path = &block->paths[block->path_count++];
	*path = decoder->so_far;
	path->clusters_end = clusterer_close(&decoder->clusterer);
	path->is_indirect = is_indirect_jump(kind, destination);
	dataflow_end_path(&decoder->flow, path);
	if (kind == Ijk_Call || kind == Ijk_NoRedir)
		path->flow = FLOW_CALL;
	else if (kind == Ijk_Ret)
		path->flow = FLOW_RETURN;
	else if (destination->tag == Iex_Const)
		path->loops = destination->Iex.Const.con->Ico.U64 == block->key;
	if (path->loops)
		path_expect_loop(path);
	if (decoder->traits.is_conditional_branch && destination->tag == Iex_Const) {
		path->branch = branch_at(decoder->mark->Ist.IMark.addr);
		path->taken = destination->Iex.Const.con->Ico.U64 != block->end;
	}
	return path;
}
