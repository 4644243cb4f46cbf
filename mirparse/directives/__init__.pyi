from .editing import EditedTest as EditedTest
