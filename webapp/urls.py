from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.i18n import set_language

from .api import api
from .views import entries, errors, machines, pastes, search

urlpatterns = [
    path("", pastes.box, name="home"),
    path("search/", search.search, name="search"),
    path("suggest/", search.suggest, name="suggest"),
    path("diagnose/", pastes.diagnose, name="diagnose"),
    path("doctor/", pastes.doctor, name="doctor"),
    path("scan/", pastes.scan, name="scan"),
    path("areas/<name>/", entries.area, name="area"),
    path("entries/", entries.area, name="entries"),
    path("entries/<entry_id>/", entries.entry, name="entry"),
    path("entries/<entry_id>/script.py", entries.script, name="script"),
    path("status/", entries.status, name="status"),
    path("language/", csrf_exempt(set_language), name="language"),
    path("api/v1/", api.urls),
    path("healthz", machines.health),
    path("robots.txt", machines.robots),
    path("sitemap.xml", machines.sitemap, name="sitemap"),
    path("opensearch.xml", machines.opensearch, name="opensearch"),
]
handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error
