"""The dashboard's controls, as a user finds them."""


def controls(page, subject="experiment"):
    return page.get_by_role("group", name=f"Steer this {subject}")


def buttons(page, subject="experiment"):
    return controls(page, subject).get_by_role("button")


def form(page):
    return page.locator("dialog.steering-form")


def open_trial(page, name):
    page.get_by_role("link", name=name).first.click()


def submit(page, label, subject="experiment", **values):
    controls(page, subject).get_by_role("button", name=label, exact=True).click()
    for field, value in values.items():
        form(page).get_by_label(field, exact=True).fill(value)
    form(page).get_by_role("button", name=label).click()
