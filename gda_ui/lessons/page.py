"""The list of lessons, and the frame that each one is shown in."""

import streamlit as st

from gda_core.plotting.animation import Animation
from gda_core.studies.lessons import MATERIALS, SIZES, Course, Material, Preparation
from gda_ui import export, jobs, services, state, widgets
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
    waiting = not all(material.ready(course) for material in MATERIALS.values())
    cards = [*st.columns(4), *st.columns(4)]
    for card, (number, lesson) in zip(cards, LESSONS.items(), strict=True):
        with card.container(border=True, height="stretch", gap="xsmall", key=f"card-{number}"):
            st.caption(f"{number} · {lesson.title}")
            st.markdown(f"**{lesson.question}**")
            st.caption(lesson.lead)
            st.space("stretch")
            _lesson_button(f"Open lesson {number}", number, primary=number == "1")
    readiness = f"All are prepared, on {course.data.name}."
    if waiting:
        readiness = "Some train for a few seconds when first opened, unless you run `gda prepare`."
    st.caption(
        "**Teaching from these?** **Present**, in the sidebar, gives large type. No lesson needs a "
        f"network. {readiness}"
    )


def show_lesson(lesson: Lesson) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="lesson-heading"):
        st.title("Lessons", anchor=False, width="content")
        st.header(lesson.question, anchor=False, width="stretch")
        numbers = {"": "All"} | {number: number for number in LESSONS}
        widgets.choice("Lesson", "lesson", numbers, "", True, label_visibility="collapsed")
    course, prefix = _course(), f"lesson{lesson.number}."
    row = st.container(
        horizontal=True, vertical_alignment="center", gap="medium", key="lesson-lead"
    )
    row.markdown(lesson.lead, width="stretch")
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
    export.caption(figure, selection, key)
    _ending(lesson, shown)


def _course() -> Course:
    size = state.get("lesson.size")
    return Course.open(services.store(), size if size in SIZES else "full")


def _prepare(material: Material, course: Course) -> None:
    jobs.finish([Preparation(material.name, course)])
    widgets.notices(
        ["This is computed once and then kept. “gda prepare” does it ahead of a class."]
    )


def _ending(lesson: Lesson, shown: Shown) -> None:
    with st.container(key="notices"):
        st.subheader("What to notice", anchor=False)
        *columns, links = st.columns([1, 1, 1, 0.62], gap="small", vertical_alignment="top")
        for column, (point, sentence) in zip(columns, shown.scene.notices.items(), strict=True):
            column.markdown(f"**{widgets.escaped(point)}** {widgets.escaped(sentence)}")
        with links, st.container(gap="xxsmall"):
            if st.button("Open in the full tool", width="stretch"):
                state.replace(shown.choices, shown.page, keeping=("lesson",))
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
