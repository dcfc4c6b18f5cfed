from livegist.processors.summary.mmr import Region, select_regions


def test_redundant_region_is_skipped():
    regions = [Region(0, 5, 0.9, {1: 1.0}), Region(1, 5, 0.85, {0: 1.0}), Region(2, 5, 0.7, {})]
    assert [region.id for region in select_regions(regions, 10)] == [0, 2]


def test_dependency_is_selected_once():
    main = Region(0, 5, 0.5, {})
    regions = [
        main,
        Region(1, 5, 0.9, {}, dependency=main),
        Region(2, 5, 0.7, {}),
        Region(3, 5, 0, {}),
    ]
    assert [region.id for region in select_regions(regions, 10)] == [0, 1]
    assert [region.id for region in select_regions(regions, 20)] == [0, 1, 2, 3]
