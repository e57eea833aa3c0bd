"""The list of lessons, and the frame that each one is shown in."""

import streamlit as st

from gda_core.plotting.animation import AnimatedFigure, Animation
from gda_core.studies.lessons import SIZES, Course, Material, Preparation
from gda_core.studies.publish import Site
from gda_ui import export, jobs, navigation, publishing, services, state, widgets
from gda_ui.lessons import (
    corruption,
    em,
    four_steps,
    game,
    graph_to_point,
    influence,
    real_gain,
    shifts,
)
from gda_ui.lessons.lesson import Lesson, Shown
from gda_ui.live import play
from gda_ui.plot import plot

_MODULES = (graph_to_point, em, four_steps, influence, shifts, game, real_gain, corruption)
LESSONS: dict[str, Lesson] = {str(one.LESSON.number): one.LESSON for one in _MODULES}


def show_contents() -> None:
    widgets.heading("Lessons", "Eight questions, each answered by a computation that you steer.")
    course = _course()
    cards = [*st.columns(4), *st.columns(4)]
    for card, (number, lesson) in zip(cards, LESSONS.items(), strict=True):
        with card.container(border=True, height="stretch", gap="xsmall", key=f"card-{number}"):
            st.caption(f"{number} · {lesson.topic.title}")
            st.markdown(f"**{lesson.topic.question}**")
            st.caption(lesson.topic.lead)
            st.space("stretch")
            _lesson_button(f"Open lesson {number}", number, primary=number == "1")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.page_link(
            "pages/augmenters.py", label="What each augmenter does", icon=":material/auto_fix_high:"
        )
        st.page_link(
            "pages/bound.py", label="The generalisation bound", icon=":material/functions:"
        )
        st.space("stretch")
        handout = st.container(width="content")
    publishing.offer(Site(None, course), handout)


def show_lesson(lesson: Lesson) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="lesson-heading"):
        st.title("Lessons", anchor=False, width="content")
        st.header(lesson.topic.question, anchor=False, width="stretch")
        numbers = {"": "All"} | {number: number for number in LESSONS}
        widgets.choice("Lesson", "lesson", numbers, "", True, label_visibility="collapsed")
    course, prefix = _course(), f"lesson{lesson.number}."
    navigation.scroll(f"lesson {lesson.number}", "start")
    row = st.container(
        horizontal=True, vertical_alignment="center", gap="medium", key="lesson-lead"
    )
    row.markdown(lesson.topic.lead, width="stretch")
    if missing := [material for material in lesson.materials(prefix) if not material.ready(course)]:
        _prepare(missing[0], course)
        return
    with row:
        shown = lesson.controls(course, prefix)
    key, picture = f"lesson-{lesson.number}", shown.scene.picture
    view = f"{course.size_name} {shown.part}"
    if isinstance(picture, Animation):
        frame = prefix + "_".join(filter(None, [shown.part, "frame"]))
        figure, selection = play(picture, key=key, choice=frame, height=None, view=view)
    else:
        figure, key = picture, f"{key}-{shown.part}".rstrip("-")
        selection = plot(figure, key=key, height=None, view=view, on_place=shown.on_place)
        figure = AnimatedFigure.of(figure, shown.slid) if shown.slid else figure
    export.caption(figure, selection, key)
    _ending(lesson, shown)


def _course() -> Course:
    size = state.get("lesson.size")
    return Course.open(services.store(), size if size in SIZES else "full")


def _prepare(material: Material, course: Course) -> None:
    jobs.finish([Preparation(material.name, course)])
    widgets.notices(["This is computed once, and then kept."])


def _ending(lesson: Lesson, shown: Shown) -> None:
    with st.container(key="notices"):
        st.subheader("What to notice", anchor=False)
        *columns, links = st.columns([1, 1, 1, 0.62], gap="small", vertical_alignment="top")
        for column, (point, sentence) in zip(columns, shown.scene.notices.items(), strict=True):
            column.markdown(f"**{widgets.escaped(point)}** {widgets.escaped(sentence)}")
        with links, st.container(gap="xxsmall"):
            if st.button("Open in the full tool", width="stretch"):
                state.replace(shown.choices, shown.page, keeping=("lesson",))
                st.session_state[navigation.ARRIVAL_NOTE] = shown.difference
                st.switch_page(f"pages/{shown.page}.py")
            if (following := str(lesson.number + 1)) in LESSONS:
                _lesson_button("Next lesson", following, primary=True)


def _lesson_button(label: str, number: str, primary: bool) -> None:
    st.button(
        label,
        on_click=state.update,
        args=[{"lesson": number}],
        type="primary" if primary else "secondary",
        width="stretch",
    )
