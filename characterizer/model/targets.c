#include "characterizer/model/targets.h"

#include "characterizer/base/table.h"

enum {
	/* So many direct jumps save about the time that a translation takes. */
	DECISIVE_LEAD = 200 * 1000,
	MOST_NEWS = 64,
};

/* Boyer and Moore's majority vote, which ends once a target has a decisive lead. */
struct vote {
	struct key key;
	Addr leader;
	double lead;
};

static struct table votes = TABLE_OF(struct vote);
static Addr news[MOST_NEWS];
static size_t news_count;

void targets_add(Addr address, Addr target, double weight)
{
	struct vote *vote = table_entry(&votes, address, 1);
	if (vote->lead >= DECISIVE_LEAD || news_count == MOST_NEWS)
		return;
	if (vote->lead <= 0)
		*vote = (struct vote){ vote->key, target };
	vote->lead += target == vote->leader ? weight : -weight;
	if (vote->lead >= DECISIVE_LEAD)
		news[news_count++] = address;
}

Addr targets_usual(Addr address)
{
	const struct vote *vote = table_entry(&votes, address, 1);
	return vote->lead >= DECISIVE_LEAD ? vote->leader : 0;
}

Addr targets_take_news(void)
{
	return news_count ? news[--news_count] : 0;
}
