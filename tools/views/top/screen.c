// SPDX-License-Identifier: GPL-2.0-only
/* top on a terminal: paints a frame's text, and lets keys change the view of it. */
#include "base/error.h"
#include "views/top/top.h"

#ifdef HAVE_NCURSES

#include <curses.h>
#include <limits.h>

#include "output/escape.h"

#define KEY_ESCAPE	033
#define KEY_RUB_OUT	0177
#define KEY_REDRAW	('L' & 037)
/* On a screen with less room for threads than this, they take the place of the panels. */
#define LEAST_ROWS	4

enum { PAIR_BAR = 1, PAIR_ALARM };

static const char help[] =
	"Keys\n"
	"  < > Left Right    sort by another column\n"
	"  r                 reverse the order\n"
	"  /                 filter by a part of the name, tid or cgroup; Esc clears it\n"
	"  Up Down PgUp PgDn scroll; Home goes back to the top\n"
	"  Space p           pause, or go on. Sorting and filtering work meanwhile\n"
	"  c                 show all CPUs, or those with the longest queues\n"
	"  ? h               this help\n"
	"  q                 quit\n"
	"\n"
	"Columns\n"
	"  threads           how many were running, waiting or asleep for each reason\n"
	"  waiting           how many threads were queued for the CPU, on average\n"
	"  ran, waited       time on a CPU, and time runnable without one\n"
	"  waits, p99        the waits that ended in this interval, at their whole length\n"
	"  max               the longest; with > if it has not ended yet\n"
	"  mostly            the reason that took the most of its time\n"
	"  delayed by        the threads that ran instead, by name; a limit, such as a quota;\n"
	"                    or an idle CPU that had yet to wake up\n";

struct top_screen {
	SCREEN *terminal;
	struct top_view view;
	struct top_frame frame;
	bool has_frame, paused, helping, typing;
	size_t page_rows, nr_rows;	/* as last painted */

	FILE *real_stderr;
	char *messages;
	size_t messages_size;
};

/* @styled is the one character that gets @style, or 0 for all. */
static void paint_line(int y, const char *line, attr_t style, char styled)
{
	size_t length = text_fit(line, COLS);
	bool cut = line[length + strspn(line + length, " ")];

	if (cut)
		length = text_fit(line, COLS - 1);
	mvhline(y, 0, ' ' | (styled ? A_NORMAL : style), COLS);
	for (size_t i = 0; i < length; i++)
		addch((u8)line[i] | (!styled || line[i] == styled ? style : A_NORMAL));
	if (cut)
		addch('~' | (styled ? A_NORMAL : style));
}

static void paint_help(void)
{
	char *text = xstrdup(help), *rest = text;

	for (int y = 0; rest && y < LINES - 1; y++) {
		const char *line = strsep(&rest, "\n");

		paint_line(y, line, *line == ' ' ? A_NORMAL : A_BOLD, 0);
	}
	free(text);
}

/* The caller frees the result. */
static char *render(struct top_screen *screen, struct top_layout *layout)
{
	size_t size;
	char *text;
	FILE *stream = xcheck(open_memstream(&text, &size));

	screen->view.width = COLS;
	screen->view.max_rows = LINES;
	*layout = top_print_text(stream, &screen->frame, &screen->view);
	fclose(stream);
	return text;
}

static void paint_frame(struct top_screen *screen)
{
	bool alarm = screen->frame.interval.gaps || screen->frame.disabled;
	struct top_view *view = &screen->view;
	struct top_layout layout;
	char *text = render(screen, &layout), *rest;
	bool panels = view->all_cpus || layout.heading + LEAST_ROWS + 2 <= (size_t)LINES;
	size_t last_first_row;
	int y = 0;

	screen->nr_rows = layout.nr_rows;
	screen->page_rows = max(LINES - 2 - (int)(panels ? layout.heading : layout.panels), 1);
	last_first_row = layout.nr_rows - min(layout.nr_rows, screen->page_rows);
	if (view->first_row > last_first_row) {
		view->first_row = last_first_row;
		free(text);
		text = render(screen, &layout);
	}

	rest = text;
	for (size_t number = 0; rest && y < LINES - 1; number++) {
		const char *line = strsep(&rest, "\n");

		if (!number)
			paint_line(y++, line, A_BOLD, 0);
		else if (number == layout.cost && alarm)
			paint_line(y++, line, A_BOLD | COLOR_PAIR(PAIR_ALARM), 0);
		else if (number == layout.heading)
			paint_line(y++, line, A_REVERSE, 0);
		else if (number < layout.panels || number > layout.heading)
			paint_line(y++, line, A_NORMAL, 0);
		else if (panels && number == layout.panels)
			paint_line(y++, line, A_BOLD, 0);
		else if (panels)
			paint_line(y++, line, COLOR_PAIR(PAIR_BAR), '|');
	}
	free(text);
}

static void paint_status(const struct top_screen *screen)
{
	const struct top_view *view = &screen->view;
	size_t size;
	char *text;
	FILE *stream = xcheck(open_memstream(&text, &size));

	if (screen->helping) {
		fputs("Any key goes back", stream);
	} else if (screen->typing) {
		fprintf(stream, "filter: %s", printable(view->search));
	} else {
		fputs(screen->paused ? "PAUSED  " : "", stream);
		if (*view->search)
			fprintf(stream, "filter: %s  ", printable(view->search));
		if (screen->nr_rows > screen->page_rows)
			fprintf(stream, "%zu-%zu of %zu  ", view->first_row + 1,
				view->first_row + screen->page_rows, screen->nr_rows);
		fputs("< > sort  / filter  space pause  ? help  q quit", stream);
	}
	fclose(stream);
	paint_line(LINES - 1, text, screen->paused || screen->typing ? A_BOLD : A_DIM, 0);
	curs_set(screen->typing);
	free(text);
}

static void paint(struct top_screen *screen)
{
	erase();
	if (screen->helping)
		paint_help();
	else if (screen->has_frame)
		paint_frame(screen);
	paint_status(screen);
	refresh();
}

void top_screen_show(struct top_screen *screen, const struct top_frame *frame)
{
	struct top_frame unwanted = *frame;

	if (!screen->paused || !screen->has_frame) {
		unwanted = screen->frame;
		screen->frame = *frame;
		screen->has_frame = true;
		paint(screen);
	}
	interval_free(&unwanted.interval);
}

static void type_search(struct top_screen *screen, int key)
{
	char *search = screen->view.search;
	size_t length = strlen(search);

	if (key == KEY_BACKSPACE || key == KEY_RUB_OUT || key == '\b') {
		/* All the bytes of the last character. */
		while (length && (search[--length] & 0xc0) == 0x80)
			;
	} else if (key == KEY_ESCAPE || key == KEY_ENTER || key == '\n') {
		length = key == KEY_ESCAPE ? 0 : length;
		screen->typing = false;
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < sizeof(screen->view.search)) {
		search[length++] = key;
	}
	search[length] = '\0';
	screen->view.first_row = 0;
}

static void press(struct top_screen *screen, int key)
{
	struct top_view *view = &screen->view;

	switch (key) {
	case '<':
	case KEY_LEFT:
		view->sort = (view->sort + NR_SORTS - 1) % NR_SORTS;
		break;
	case '>':
	case KEY_RIGHT:
		view->sort = (view->sort + 1) % NR_SORTS;
		break;
	case 'r':
		view->reverse = !view->reverse;
		break;
	case '/':
	case KEY_ESCAPE:
		screen->typing = key == '/';
		*view->search = '\0';
		break;
	case KEY_UP:
	case KEY_PPAGE:
		view->first_row -= min(view->first_row, key == KEY_UP ? 1 : screen->page_rows);
		break;
	case KEY_DOWN:
	case KEY_NPAGE:
		view->first_row += key == KEY_DOWN ? 1 : screen->page_rows;
		break;
	case KEY_HOME:
		view->first_row = 0;
		break;
	case ' ':
	case 'p':
		screen->paused = !screen->paused;
		break;
	case 'c':
		view->all_cpus = !view->all_cpus;
		break;
	case '?':
	case 'h':
	case KEY_F(1):
		screen->helping = true;
		break;
	case KEY_REDRAW:
		clearok(curscr, true);
		break;
	}
}

bool top_screen_react(struct top_screen *screen)
{
	bool changed = false;

	for (int key; (key = getch()) != ERR; changed = true) {
		if (key == KEY_RESIZE)
			continue;
		if (key == 'q' && !screen->helping && !screen->typing)
			return false;
		if (screen->helping)
			screen->helping = false;
		else if (screen->typing)
			type_search(screen, key);
		else
			press(screen, key);
	}
	if (changed)
		paint(screen);
	return true;
}

struct top_screen *top_screen_open(const struct top_view *view)
{
	bool wants_colour = !strcmp(getenv("NO_COLOR") ?: "", "");
	SCREEN *terminal = newterm(NULL, stdout, stdin);
	struct top_screen *screen;

	if (!terminal) {
		pr_err("cannot use a terminal of the type '%s' (set TERM, or give --batch)",
		       getenv("TERM"));
		return NULL;
	}
	screen = xzalloc(sizeof(*screen));
	screen->terminal = terminal;
	screen->view = *view;
	screen->view.all_cpus = false;
	screen->real_stderr = stderr;
	stderr = xcheck(open_memstream(&screen->messages, &screen->messages_size));

	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(25);
	if (wants_colour && start_color() == OK && use_default_colors() == OK) {
		init_pair(PAIR_BAR, COLOR_CYAN, -1);
		init_pair(PAIR_ALARM, COLOR_RED, -1);
	}
	paint(screen);
	return screen;
}

void top_screen_close(struct top_screen *screen)
{
	endwin();
	delscreen(screen->terminal);
	fclose(stderr);
	stderr = screen->real_stderr;
	fputs(screen->messages, stderr);
	free(screen->messages);
	interval_free(&screen->frame.interval);
	free(screen);
}

#else

struct top_screen *top_screen_open(const struct top_view *view)
{
	pr_missing_library("top without --batch", "ncursesw");
	return NULL;
}

void top_screen_close(struct top_screen *screen)
{
}

void top_screen_show(struct top_screen *screen, const struct top_frame *frame)
{
}

bool top_screen_react(struct top_screen *screen)
{
	return false;
}

#endif
